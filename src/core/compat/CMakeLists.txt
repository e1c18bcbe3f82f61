cuwhy_component(compat USES knowledge)
