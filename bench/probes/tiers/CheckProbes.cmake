# Fails if OBJECTS define a global function outside the namespace of the probes of TIER.
cmake_minimum_required(VERSION 3.25)

execute_process(COMMAND ${NM} -g -C ${OBJECTS} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
if(NOT symbols MATCHES "bench::${TIER}::probes")
  message(FATAL_ERROR "lanewise: cannot find the ${TIER} probes in the output of ${NM}")
endif()

# These would upset a CMake list.
string(REGEX REPLACE "[][;]" "_" symbols "\n${symbols}")
string(REGEX MATCHALL "\n[0-9a-f]+ [TW] [^\n]+" functions "${symbols}")
# A name may have stayed mangled, if it is newer than the tool.
string(LENGTH ${TIER} length)
list(FILTER functions EXCLUDE REGEX "bench::${TIER}::|5bench${length}${TIER}|@${TIER}@bench@")
if(functions)
  message(FATAL_ERROR "lanewise: the compiler did not inline these functions into the ${TIER} "
                      "probes. The linker could give their copies to code that must run on any "
                      "processor." ${functions})
endif()
