(import 'depnecti_xlmr.jsonnet') + { context:: false }
