cuwhy_component(advise USES knowledge compat setup)
