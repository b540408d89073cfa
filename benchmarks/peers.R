# Rscript peers.R JOB IN OUT REPEATS: fits the doubles (x, then y) in IN, and writes to OUT the
# least time, the bandwidth and the fit.
arguments <- commandArgs(trailingOnly = TRUE)
numbers <- matrix(readBin(arguments[2], "double", file.size(arguments[2]) / 8), ncol = 2)
x <- numbers[, 1]
y <- numbers[, 2]

binned <- function(tau) {
  curve <- KernSmooth::locpoly(x, y, degree = 1, bandwidth = tau)
  c(tau, approx(curve$x, curve$y, x)$y)
}
job <- switch(arguments[1],
  locpoly = function() binned(0.1),
  dpill = function() binned(KernSmooth::dpill(x, y)),
  locfit = {
    suppressMessages(library(locfit))
    # locfit's Gaussian has a standard deviation of h / 2.5.
    function() c(0.2, predict(locfit(y ~ lp(x, h = 0.5, nn = 0, deg = 1), family = "binomial", kern = "gauss"), x))
  }
)
least <- Inf
for (attempt in seq_len(as.integer(arguments[4]))) {
  least <- min(least, system.time(result <- job())[["elapsed"]])
}
writeBin(c(least, unname(result)), arguments[3])
