set_source_files_properties(${CUWHY_GENERATED}/literals.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cuwhy_component(scanner COMPLETES read LINKS dep::hs_runtime SOURCES ${CUWHY_GENERATED}/literals.cpp)
