# Fails if some objects define a function that other objects may define too: one that is global, and
# does not have SCOPE::TIER in its name. LIST_SYMBOLS is a command of nm or of dumpbin.
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND ${LIST_SYMBOLS} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
# These would upset a CMake list.
string(REGEX REPLACE "[][;]" "_" symbols "\n${symbols}")

# A name may have stayed mangled, if it is newer than the tool. A tier's entry has a C name.
string(LENGTH ${TIER} length)
set(own "${SCOPE}::${TIER}::|${SCOPE}${length}${TIER}|@${TIER}@${SCOPE}@|${SCOPE}_${TIER}_kernels")
set(in_nm "\n[0-9a-f]+ [TW] ")
set(in_dumpbin "SECT[0-9A-F]+ +notype \\(\\) +External +\\| ")
if(NOT symbols MATCHES "(\n[0-9a-f]+ [A-Z] |${in_dumpbin})[^\n]*(${own})")
  message(FATAL_ERROR "lanewise: cannot find ${SCOPE}::${TIER} in the output of ${LIST_SYMBOLS}")
endif()

string(REGEX MATCHALL "(${in_nm}|${in_dumpbin})[^\n]+" functions "${symbols}")
list(FILTER functions EXCLUDE REGEX "${own}")
if(functions)
  list(TRANSFORM functions REPLACE "^(${in_nm}|${in_dumpbin})" "")
  list(JOIN functions "\n  " functions)
  message(FATAL_ERROR "lanewise: the compiler did not inline these functions into the ${TIER} tier. "
                      "The linker could give its copies to code that must run on any processor. "
                      "Build lanewise without flags that hinder inlining.\n  ${functions}")
endif()
