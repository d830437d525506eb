#include "cuda/kept_job.h"

#include "base/error.h"
#include "cuda/jit/jit.h"
#include "cuda/scheduling.h"

static pv_status keep_launch(pvi_scheduler *scheduler, const pvi_launch *launch) {
    pvi_kept_job *job = (pvi_kept_job *)scheduler;
    pvi_add_to_choice(&job->choice, scheduler, launch);
    return pvi_launch_list_add(&job->launches, launch);
}

/* Returns why some launch has no compiled function, or NULL. */
static const char *compile_launches(pvi_kept_job *job, int32_t architecture) {
    const char *obstacle = NULL;
    for (pvi_launch *launch = NULL;
         !obstacle && (launch = pvi_launch_list_next(&job->launches, launch));) {
        if (pvi_jit_takes(launch->kernel, launch->args)) {
            launch->compiled =
                pvi_jit_function(launch, architecture, job->holds_kernels, &obstacle);
        }
    }
    return obstacle;
}

pv_status pvi_keep_job(pvi_kept_job *job, const pvi_plan *symbolic, const pvi_scale_config *config,
                       bool over_pcie, bool holds_kernels) {
    *job = (pvi_kept_job){.scheduler.emit = keep_launch, .holds_kernels = holds_kernels};
    pvi_gpu_target *target = &job->scheduler.target;
    int32_t architecture = 0;
    int32_t version = 0;
    PVI_TRY(pvi_find_target(target, symbolic, over_pcie));
    PVI_TRY(pvi_cuda_architecture(&architecture));
    const char *obstacle = pvi_jit_obstacle(architecture, &version);
    if (!obstacle) {
        target->is_compiled = true;
        PVI_TRY(pvi_schedule_plan(symbolic, config, pvi_scratch_symbol(), &job->scheduler));
        obstacle = compile_launches(job, architecture);
    }
    if (obstacle) {
        /* The built-in kernels have a schedule of their own. */
        pvi_kept_job_free(job);
        job->choice = (pvi_kernel_choice){0};
        target->is_compiled = false;
        PVI_TRY(pvi_schedule_plan(symbolic, config, pvi_scratch_symbol(), &job->scheduler));
        job->choice.reason = obstacle;
    }
    return PV_OK;
}

pv_status pvi_kept_job_run(const pvi_kept_job *job, const pvi_bases *bases, pv_stream stream) {
    for (const pvi_launch *launch = NULL;
         (launch = pvi_launch_list_next(&job->launches, launch));) {
        PVI_TRY(pvi_bind_and_launch(launch, bases, stream));
    }
    return PV_OK;
}

void pvi_kept_job_free(pvi_kept_job *job) {
    for (const pvi_launch *launch = NULL;
         job->holds_kernels && (launch = pvi_launch_list_next(&job->launches, launch));) {
        pvi_jit_release(launch->compiled);
    }
    pvi_launch_list_free(&job->launches);
}
