# Fails if the objects of TIER define a function that other objects may define too: one that is
# global, and has nothing of the tier in its name. LIST_SYMBOLS is a command of nm or of dumpbin.
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND ${LIST_SYMBOLS} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
# These would upset a CMake list.
string(REGEX REPLACE "[][;]" "_" symbols "\n${symbols}")
set(in_nm "\n[0-9a-f]+ [TW] ")
set(in_dumpbin "SECT[0-9A-F]+ +notype \\(\\) +External +\\| ")
string(REGEX MATCHALL "(${in_nm}|${in_dumpbin})[^\n]+" functions "${symbols}")

set(entry lanewise_${TIER}_kernels)
if(NOT functions MATCHES ${entry})
  message(FATAL_ERROR "lanewise: cannot find ${entry} in the output of ${LIST_SYMBOLS}")
endif()

# A name may have stayed mangled, if it is newer than the tool.
string(LENGTH ${TIER} length)
list(FILTER functions EXCLUDE REGEX "${entry}|lanewise::${TIER}::|8lanewise${length}${TIER}")
if(functions)
  list(TRANSFORM functions REPLACE "^(${in_nm}|${in_dumpbin})" "")
  list(JOIN functions "\n  " functions)
  message(FATAL_ERROR "lanewise: the compiler did not inline these functions into the ${TIER} tier. "
                      "The linker could give its copies to code that must run on any processor. "
                      "Build lanewise without flags that hinder inlining.\n  ${functions}")
endif()
