# Compiles knowledge/ to constant arrays, and to the lists of names that model/id.hpp checks against.
set(CUWHY_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${CUWHY_GENERATED}/names)
file(GLOB_RECURSE data CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/knowledge/*.toml ${PROJECT_SOURCE_DIR}/knowledge/*.tsv)
set(generated tables.cpp rules.cpp clues.cpp causes.cpp threads.cpp literals.cpp literal_list.cpp)
foreach(kind causes cues facts findings programs rows signatures traits values)
  list(APPEND generated names/${kind}.hpp)
endforeach()
list(TRANSFORM generated PREPEND ${CUWHY_GENERATED}/)
add_custom_command(OUTPUT ${generated} DEPENDS knowledge_compiler ${data} COMMENT "Compiling the knowledge" VERBATIM
  COMMAND knowledge_compiler ${PROJECT_SOURCE_DIR}/knowledge ${CUWHY_GENERATED})
add_custom_target(generated_knowledge DEPENDS ${generated})
