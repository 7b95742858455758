{{ include "midfill.disruptionBudget" (list . "gateway") }}
