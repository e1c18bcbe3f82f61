cuwhy_component(model)
target_include_directories(cuwhy_model PUBLIC ${CUWHY_GENERATED})
add_dependencies(cuwhy_model generated_knowledge)
