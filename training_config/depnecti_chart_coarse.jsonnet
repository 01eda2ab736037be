(import 'depnecti_chart.jsonnet') + { labels:: 'coarse' }
