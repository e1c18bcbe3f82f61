cuwhy_dependency(gtest PACKAGE libgtest-dev HEADER gtest/gtest.h LIBRARIES gtest_main gtest)
cuwhy_dependency(rapidcheck PACKAGE librapidcheck-dev HEADER rapidcheck.h LIBRARIES rapidcheck)

# Each folder of unit/ tests the folder of src/ with the same name, and may read its input as a log.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(folder ${folders})
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test cuwhy_${folder} cuwhy_read dep::gtest dep::rapidcheck Threads::Threads)
  target_include_directories(${folder}_test PRIVATE .)
  add_test(NAME ${folder} COMMAND ${folder}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1;CUWHY_SITE=off")
endforeach()

add_executable(packaging_rules drivers/packaging_rules.cpp)
target_link_libraries(packaging_rules cuwhy_compat)
