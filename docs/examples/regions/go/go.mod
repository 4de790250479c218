module regions

go 1.19
