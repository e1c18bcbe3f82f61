cuwhy_component(conclude USES knowledge setup reason advise answers)
