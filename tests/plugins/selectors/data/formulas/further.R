# Run in this folder, with R 4.6.1. For each formula in further.csv, it writes lm()'s number of
# columns, the sum of their absolute values, and its residual sum of squares on the first 100 rows
# of data.csv, where y is blanked in rows 3 and 4; then the sum of its predictions for the rest.
data <- read.csv("data.csv")
data$y[3:4] <- NA
rows <- lapply(read.csv("further.csv")$formula, function(formula) {
  fit <- lm(as.formula(formula), data[1:100, ])
  X <- model.matrix(fit)
  predicted <- suppressWarnings(predict(fit, data[101:120, ]))
  data.frame(formula, columns = ncol(X), size = sum(abs(X)), rss = deviance(fit), predicted = sum(predicted))
})
write.csv(do.call(rbind, rows), "further.csv", row.names = FALSE)
