// The paper's model on ACE 2005 (LDC2006T06). For the data: nested-structs prepare ace05 --from RELEASE
(import 'lhbn_paper.libsonnet') + { data:: 'data/ace05' }
