(import 'depnecti_lstm.jsonnet') + { context:: false }
