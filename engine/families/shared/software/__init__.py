"""What students see of R and Python: starter code, and regression output with blank cells."""
