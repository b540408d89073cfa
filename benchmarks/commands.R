# Rscript commands.R JOB: turns in.csv into out.csv, as lwr fit does.
library(data.table)
rows <- fread("in.csv")
switch(commandArgs(trailingOnly = TRUE),
  locpoly = {
    curve <- KernSmooth::locpoly(rows$x, rows$y, degree = 1, bandwidth = 0.1)
    rows[, fit := approx(curve$x, curve$y, x)$y]
  },
  splines = rows[, fit := predict(smooth.spline(x, y), x)$y, by = group],
  surface = rows[, fit := fitted(mgcv::bam(y ~ te(x1, x2, k = 10), data = rows, discrete = TRUE))],
  classes = {
    model <- mgcv::bam(y ~ te(x1, x2, k = 8), binomial, rows, discrete = TRUE)
    rows[, fit := fitted(model)]
  },
  locfit = {
    suppressMessages(library(locfit))
    # locfit's Gaussian has a standard deviation of h / 2.5.
    near <- y ~ lp(x1, x2, h = 1.75, nn = 0, deg = 1)
    rows[, fit := predict(locfit(near, rows, family = "binomial", kern = "gauss"), rows)]
  },
  stl = {
    parts <- stl(ts(rows$y, frequency = 24), s.window = "periodic")$time.series
    rows[, `:=`(trend = c(parts[, "trend"]), season = c(parts[, "seasonal"]))]
    rows[, fit := trend + season]
  },
  quantiles = {
    basis <- cbind(1, splines::bs(rows$x, df = 15))
    for (share in c(0.1, 0.5, 0.9)) {
      model <- quantreg::rq.fit(basis, rows$y, share, method = "fn")
      rows[, paste0("q", share) := c(basis %*% model$coefficients)]
    }
    rows[, fit := q0.5]
  }
) -> done
rows[, residual := y - fit]
fwrite(rows, "out.csv")
