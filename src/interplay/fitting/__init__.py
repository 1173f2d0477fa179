"""Small fits that summarise a result's numbers: trends, clusters, rules, orders and paths."""
