cuwhy_component(reason USES compat knowledge)
