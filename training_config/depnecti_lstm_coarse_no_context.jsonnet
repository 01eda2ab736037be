(import 'depnecti_lstm.jsonnet') + { labels:: 'coarse', context:: false }
