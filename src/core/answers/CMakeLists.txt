cuwhy_component(answers USES knowledge setup)
