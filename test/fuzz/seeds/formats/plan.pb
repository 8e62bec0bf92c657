”
adefaultsmall/home/home-a/on-demand"small*home2home-a:	on-demandAš™™™™™¹?Rdefault/web-0j
cpu1‚&
large/home/home-a/on-demand)R¸…ëQØ?*
default/web-1r2n9š™™™™™¹?bdefault/web-0