// The base of LHBN's ablations: the LSTM recipe with an encoder for each role, as in the paper.
(import '../lhbn_genia_lstm.jsonnet') + { model+: { shared_encoder: [] } }
