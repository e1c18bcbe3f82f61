cuwhy_component(app USES formats knowledge compat read setup reason advise answers conclude render
                         host inputs inspect watch repair online slurm)
