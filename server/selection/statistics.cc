#include "server/selection/statistics.h"

#include <array>

namespace coppice {

double TFactor(int degrees_of_freedom) {
  constexpr std::array kFew = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262};
  if (degrees_of_freedom <= std::ssize(kFew)) return kFew[std::max(degrees_of_freedom, 1) - 1];
  // Fisher's expansion, which from here on is right to three decimals.
  const double share = 1.0 / degrees_of_freedom;
  return 1.95996 + share * (2.37227 + share * (2.82250 + share * 2.55585));
}

void Sample::Add(double value) {
  const double step = value - mean_;
  mean_ += step / ++size_;
  squares_ += step * (value - mean_);
}

}  // namespace coppice
