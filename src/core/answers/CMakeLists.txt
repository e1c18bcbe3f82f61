cuwhy_component(answers USES knowledge)
