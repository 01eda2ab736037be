// Table 3: neither FastText nor the span encoding.
(import '../depnecti_lstm_coarse.jsonnet') + { fasttext:: null, features+:: { span_encoding: null } }
