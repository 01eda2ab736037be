(import 'depnecti_chart.jsonnet') + { context:: false }
