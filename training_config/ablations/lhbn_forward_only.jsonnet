// Hypergraphs from left boundaries only.
(import 'lhbn_base.jsonnet') + { model+: { directions: ['forward'] } }
