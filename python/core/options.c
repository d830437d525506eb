/* Reads keywords into a pv_options. Arrays arrive as spans: see _options.py. */
#include "core.h"

typedef enum option_kind {
    PARAM,
    OPERAND,
    STATISTIC,
    FLAG,
    LEVELS,
    ROUNDING,
    UNSIGNED,
    SMALL_INTEGER,
    PAD_VALUE,
    MISSING
} option_kind;

typedef struct option {
    const char *name;
    option_kind kind;
    uint32_t detail; /* The member's offset in a pvp_call, or the flag. */
} option;

#define MEMBER(name, kind)                                                                         \
    { #name, kind, offsetof(pvp_call, options.name) }
#define OUTPUT(name)                                                                               \
    { #name, STATISTIC, offsetof(pvp_call, stats.name) }

static const option options[] = {
    MEMBER(scale, PARAM),
    MEMBER(zero_point, PARAM),
    MEMBER(offset, PARAM),
    MEMBER(global_scale, PARAM),
    MEMBER(levels, LEVELS),
    MEMBER(rounding, ROUNDING),
    MEMBER(threads, SMALL_INTEGER),
    MEMBER(seed, UNSIGNED),
    MEMBER(first_index, UNSIGNED),
    MEMBER(low_bits, OPERAND),
    MEMBER(clipped, OPERAND),
    MEMBER(src_index, OPERAND),
    MEMBER(dst_index, OPERAND),
    MEMBER(index_axis, SMALL_INTEGER),
    MEMBER(table, OPERAND),
    MEMBER(pad_value, PAD_VALUE),
    MEMBER(missing, MISSING),
    {"conjugate", FLAG, PV_CONJUGATE},
    {"align_msb", FLAG, PV_ALIGN_MSB},
    {"symmetric", FLAG, PV_SYMMETRIC},
    {"scale_is_gain", FLAG, PV_SCALE_IS_GAIN},
    {"no_saturate", FLAG, PV_NO_SATURATE},
    {"math_f64", FLAG, PV_MATH_F64},
    {"specialize", FLAG, PV_SPECIALIZE},
    {"pad", FLAG, PV_PAD},
    OUTPUT(min),
    OUTPUT(max),
    OUTPUT(mean),
    OUTPUT(std),
    OUTPUT(count),
};

static const char *const roundings[] = {
    [PV_ROUND_EVEN] = "even",
    [PV_ROUND_AWAY] = "away",
    [PV_ROUND_ZERO] = "zero",
    [PV_ROUND_DOWN] = "down",
    [PV_ROUND_UP] = "up",
    [PV_ROUND_STOCHASTIC] = "stochastic",
    NULL,
};

/* Replaces the error of a failed conversion with one that names the option. */
static bool refuse_value(const char *name, PyObject *given, const char *wanted) {
    PyErr_Clear();
    PyObject *shown = PyObject_Repr(given);
    const char *text = shown ? PyUnicode_AsUTF8AndSize(shown, NULL) : NULL;
    if (text) {
        pvp_refuse(PV_ERR_ARGUMENT, "%s is %.60s; it must be %s", name, text, wanted);
    }
    Py_XDECREF(shown);
    return false;
}

int32_t pvp_parse_choice(const char *name, PyObject *given, const char *const *choices) {
    const char *text = PyUnicode_AsUTF8AndSize(given, NULL);
    for (int32_t i = 0; text && choices[i]; i++) {
        if (PyOS_stricmp(text, choices[i]) == 0) {
            return i;
        }
    }
    char wanted[128] = "one of";
    for (int32_t i = 0; choices[i]; i++) {
        const size_t used = strlen(wanted);
        (void)snprintf(wanted + used, sizeof wanted - used, "%s '%s'", i ? "," : "", choices[i]);
    }
    refuse_value(name, given, wanted);
    return -1;
}

bool pvp_parse_unsigned(const char *name, PyObject *number, uint64_t *value) {
    PyObject *whole = PyNumber_Index(number);
    *value = whole ? PyLong_AsUnsignedLongLong(whole) : 0;
    Py_XDECREF(whole);
    return !PyErr_Occurred() || refuse_value(name, number, "an integer from 0 to 2**64 - 1");
}

static bool parse_small_integer(const char *name, PyObject *number, int32_t *value) {
    const long wide = PyLong_AsLong(number);
    *value = (int32_t)wide;
    return (!PyErr_Occurred() && wide == *value) || refuse_value(name, number, "a small integer");
}

static bool parse_number(const char *name, PyObject *number, double *value) {
    *value = PyFloat_AsDouble(number);
    return !PyErr_Occurred() || refuse_value(name, number, "a real number");
}

/* A value from 2^63 on is for `u64`, whose bits C takes. */
static bool parse_missing(PyObject *number, int64_t *missing) {
    int overflow = 0;
    *missing = PyLong_AsLongLongAndOverflow(number, &overflow);
    if (overflow > 0) {
        return pvp_parse_unsigned("missing", number, (uint64_t *)missing);
    }
    return (!PyErr_Occurred() && !overflow) || refuse_value("missing", number, "a 64-bit integer");
}

/* A parameter is a number, or a pair of a span and its block sizes. */
static bool parse_param(pvp_call *call, PyObject *key, const char *name, PyObject *given,
                        pv_param *param) {
    if (!PyTuple_Check(given)) {
        param->kind = PV_PARAM_VALUE;
        return parse_number(name, given, &param->value);
    }
    PyObject *span = NULL;
    pvp_axes block;
    if (!PyArg_ParseTuple(given, "OO&", &span, pvp_parse_axes, &block)) {
        return false;
    }
    memcpy(param->block, block.entry, sizeof param->block);
    param->kind = PV_PARAM_VIEW;
    param->view = pvp_add_operand(call, key, span);
    return param->view;
}

static bool parse_levels(pvp_call *call, PyObject *given) {
    const Py_ssize_t count = PySequence_Size(given);
    if (count < 0 || count > INT32_MAX) {
        return refuse_value("levels", given, "a sequence of numbers");
    }
    call->levels = PyMem_Calloc((size_t)count, sizeof(float));
    if (!call->levels) {
        return PyErr_NoMemory();
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PySequence_GetItem(given, i);
        double level = 0;
        const bool parsed = item && parse_number("a level", item, &level);
        Py_XDECREF(item);
        if (!parsed) {
            return false;
        }
        call->levels[i] = (float)level;
    }
    call->options.levels = call->levels;
    call->options.level_count = (int32_t)count;
    return true;
}

static bool parse_flag(pvp_call *call, uint32_t flag, PyObject *given) {
    const int is_set = PyObject_IsTrue(given);
    call->options.flags |= is_set > 0 ? flag : 0;
    call->chose_specialize |= flag == PV_SPECIALIZE;
    return is_set >= 0;
}

static bool parse_option(pvp_call *call, const option *which, PyObject *key, PyObject *given) {
    if (which->kind == FLAG) {
        return parse_flag(call, which->detail, given);
    }
    void *member = (char *)call + which->detail;
    switch (which->kind) {
    case PARAM:
        return parse_param(call, key, which->name, given, member);
    case LEVELS:
        return parse_levels(call, given);
    case ROUNDING:
        call->options.rounding = pvp_parse_choice(which->name, given, roundings);
        return call->options.rounding >= 0;
    case UNSIGNED:
        return pvp_parse_unsigned(which->name, given, member);
    case SMALL_INTEGER:
        return parse_small_integer(which->name, given, member);
    case PAD_VALUE:
        call->options.flags |= PV_PAD;
        return parse_number(which->name, given, member);
    case MISSING:
        call->options.flags |= PV_MISSING;
        return parse_missing(given, member);
    default:
        *(const pv_view **)member = pvp_add_operand(call, key, given);
        return *(const pv_view **)member;
    }
}

static const option *find_option(const pvp_call *call, PyObject *key) {
    const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
    for (size_t i = 0; name && i < sizeof options / sizeof options[0]; i++) {
        if (strcmp(name, options[i].name) == 0 &&
            (options[i].kind != STATISTIC || call->job.op == PVP_OP_MEASURE)) {
            return &options[i];
        }
    }
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "there is no option %R here; see help(pitchview.Options)", key);
    return NULL;
}

bool pvp_parse_options(pvp_call *call, PyObject *keywords) {
    PyObject *key = NULL;
    PyObject *given = NULL;
    for (Py_ssize_t position = 0; PyDict_Next(keywords, &position, &key, &given);) {
        const option *which = find_option(call, key);
        if (!which || (given != Py_None && !parse_option(call, which, key, given))) {
            return false;
        }
    }
    return true;
}
