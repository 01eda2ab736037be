// Table 3: the encoder is not told where the compounds are.
(import '../depnecti_lstm_coarse.jsonnet') + { features+:: { span_encoding: null } }
