// Boundaries and subsequences share an encoder.
(import 'lhbn_base.jsonnet') + { model+: { shared_encoder: ['boundary', 'subsequence'] } }
