// The paper's model on KBP 2017 (from the LDC). For the data:
//   nested-structs prepare kbp17 --from RELEASE --splits LISTS
(import 'lhbn_paper.libsonnet') + { data:: 'data/kbp17' }
