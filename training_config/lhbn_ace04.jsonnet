// The paper's model on ACE 2004 (LDC2005T09). For the data: nested-structs prepare ace04 --from RELEASE
(import 'lhbn_paper.libsonnet') + { data:: 'data/ace04' }
