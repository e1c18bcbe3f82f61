cuwhy_component(setup USES knowledge compat)
