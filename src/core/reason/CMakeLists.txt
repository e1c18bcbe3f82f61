cuwhy_component(reason USES knowledge compat setup)
