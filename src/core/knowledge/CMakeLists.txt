set(data tables.cpp rules.cpp clues.cpp causes.cpp threads.cpp)
list(TRANSFORM data PREPEND ${CUWHY_GENERATED}/)
set_source_files_properties(${data} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
cuwhy_component(knowledge SOURCES ${data})
