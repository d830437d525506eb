# Writes the C file that holds the headers which NVRTC reads: see headers.h.
#
#   cmake -DROOT=checkout -DOUTPUT=file.c -P embed.cmake

cmake_minimum_required(VERSION 3.22)

set(names cuda/jit/job.cuh cuda/jit/standard.cuh)
file(STRINGS ${ROOT}/src/cuda/jit/source.c lines REGEX "\"cuda/.*\\.cuh\"")
string(REGEX MATCHALL "cuda/[a-z_/]+\\.cuh" kernels "${lines}")
list(APPEND names ${kernels})
list(REMOVE_DUPLICATES names)

set(texts "")
set(entries "")
set(done 0)
list(LENGTH names count)
while(done LESS count)
  list(GET names ${done} name)
  if(EXISTS ${ROOT}/src/${name})
    file(READ ${ROOT}/src/${name} text)
  elseif(EXISTS ${ROOT}/include/${name})
    file(READ ${ROOT}/include/${name} text)
  else()
    set(text "#include \"cuda/jit/standard.cuh\"\n")
  endif()
  string(REGEX MATCHALL "#include [<\"][^>\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include ." "")
  list(APPEND names ${includes})
  list(REMOVE_DUPLICATES names)
  list(LENGTH names count)

  string(HEX "${text}" digits)
  string(REGEX REPLACE ".." "0x\\0," bytes "${digits}")
  string(APPEND texts "static const char text_${done}[] = {${bytes}0};\n")
  string(APPEND entries "text_${done}, ")
  math(EXPR done "${done} + 1")
endwhile()

list(JOIN names "\", \"" quoted)
file(WRITE ${OUTPUT} "#include \"cuda/jit/headers.h\"
${texts}const char *const pvi_header_names[] = {\"${quoted}\"};
const char *const pvi_header_texts[] = {${entries}};
const int pvi_header_count = ${count};
")
