"""From a model's trees and a table's values to the boxes and bins that the kernels take."""
