// The builders start from zeros.
(import 'lhbn_base.jsonnet') + { model+: { boundary_initialization: false } }
