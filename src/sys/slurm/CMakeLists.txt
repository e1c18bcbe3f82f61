cuwhy_component(slurm USES host inputs inspect reason)
