"""How features act: partial dependence, ICE, ALE and surfaces."""
