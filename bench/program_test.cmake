# Runs lanewise-bench as a user would:
# cmake -DBENCH=<program> -DRELEASE=<tests/compatibility/0.1.0> -P program_test.cmake

function(expect status pattern)
  execute_process(COMMAND ${BENCH} ${ARGN}
                  RESULT_VARIABLE got OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT got EQUAL status OR NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN}: wanted status ${status} and '${pattern}', got ${got}:\n${output}")
  endif()
endfunction()

function(expect_json wanted)
  string(JSON got GET "${json}" ${ARGN})
  if(NOT got MATCHES "^${wanted}$")
    message(FATAL_ERROR "${ARGN} is '${got}', not '${wanted}'")
  endif()
endfunction()

expect(0 "Tier chosen: .*\nmemcpy +\\| +[0-9].*\ncompress f32 +\\| +[0-9]"
       --max-size 16KiB --repetitions 2)

set(row reverse/f32/size:16KiB/isa:scalar/threads:1)
expect(0 "\n${row} +[A-Za-z0-9]+ +[0-9]"
       --filter "^${row}$" --repetitions 2 --seed 7 --out program_test.json)
file(READ program_test.json json)
expect_json(1 context lanewise_format)
expect_json(7 context lanewise_seed)
expect_json(".+" context lanewise_cpu)
expect_json(".*scalar: .*-fno-fast-math.*" context lanewise_flags)
expect_json(memcpy/f32/size:16KiB/isa:libc/threads:1_median benchmarks 2 name)
expect_json("1(\\.0*)?" benchmarks 2 share_of_copy)
expect_json(${row} benchmarks 3 name)
expect_json(${row}_median benchmarks 5 name)
expect_json("2048(\\.0*)?" benchmarks 5 elements)
expect_json("16384(\\.0*)?" benchmarks 5 bytes)
expect_json("[01](\\.0*)?" benchmarks 5 noisy)

# Release 0.1.0 wrote the same six records first. Only what a run measures may differ.
file(READ ${RELEASE}/bench.json released)
foreach(record RANGE 5)
  string(JSON field_count LENGTH "${released}" benchmarks ${record})
  math(EXPR last "${field_count} - 1")
  foreach(index RANGE ${last})
    string(JSON field MEMBER "${released}" benchmarks ${record} ${index})
    string(JSON wanted GET "${released}" benchmarks ${record} ${field})
    if(field MATCHES "^iterations$|_time$|_per_second$|^share_of_copy$|^spread$|^noisy$|^label$")
      set(wanted ".+")
    endif()
    expect_json("${wanted}" benchmarks ${record} ${field})
  endforeach()
endforeach()
string(REGEX MATCHALL "lanewise_[a-z]+" fields "${released}")
foreach(field IN LISTS fields)
  expect_json(".+" context ${field})
endforeach()

expect(2 "--preset is 'long'; it needs short or full" --preset long)
expect(2 "--max-size is '1KB'; it needs a whole number from 16KiB" --max-size 1KB)
expect(2 "--repetitions is '1'; it needs a whole number from 2" --repetitions 1)
expect(2 "not a regular expression" --filter "*")
expect(2 "no row of the short preset matches 'sort'" --filter sort)
expect(2 "cannot write no/such/folder.json" --out no/such/folder.json)
expect(2 "--fast.*--help lists the options" --fast)
expect(2 "'full' is not an option" full)
