cuwhy_component(cli USES kubectl app host render web mcp LINKS dep::cli11)
target_compile_definitions(cuwhy_cli PRIVATE CUWHY_VERSION="${PROJECT_VERSION}")

add_executable(cuwhy main.cpp)
target_link_libraries(cuwhy cuwhy_cli)
set_target_properties(cuwhy PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  # The environments that cuwhy is called to often put an old libstdc++ first on the library path.
  target_link_options(cuwhy PRIVATE -static-libstdc++ -static-libgcc)
  if(LINUX) # relocating the knowledge takes a tenth of the time that a paste needs
    target_link_options(cuwhy PRIVATE -no-pie)
  endif()
endif()
