cuwhy_component(repair USES host formats)
