(import 'depnecti_xlmr.jsonnet') + { labels:: 'coarse' }
