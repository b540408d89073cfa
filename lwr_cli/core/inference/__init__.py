"""What the residuals say: the noise, bands and outliers."""
