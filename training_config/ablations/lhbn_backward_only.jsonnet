// Hypergraphs from right boundaries only.
(import 'lhbn_base.jsonnet') + { model+: { directions: ['backward'] } }
