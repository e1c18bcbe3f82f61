cuwhy_component(formats)
