// One encoder for everything.
(import 'lhbn_base.jsonnet') + { model+: { shared_encoder: ['proposer', 'boundary', 'subsequence'] } }
